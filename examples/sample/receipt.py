from basket import total


def receipt(prices):
    return f"To pay: {total(prices):.2f}"
