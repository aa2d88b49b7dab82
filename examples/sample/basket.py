def total(prices, discount_percent=0):
    """The price of a basket after its discount."""
    subtotal = sum(prices)
    return subtotal - discount_percent
