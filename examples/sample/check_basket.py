import basket
from receipt import receipt

assert receipt([10, 30]) == "To pay: 40.00"
assert basket.total([10, 30], discount_percent=25) == 30
