"""Give new lines the file's indentation: list the candidates, score them, merge the best."""
