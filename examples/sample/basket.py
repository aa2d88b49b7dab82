def total(prices, discount_percent=0):
    """The price of a basket after its discount."""
    return sum(prices) * (100 - discount_percent) / 100
