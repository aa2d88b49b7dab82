"""The parts of pair_programmer.py. Start with `chat`, which is where the kit is used."""
