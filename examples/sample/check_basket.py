from basket import total

assert total([10, 30]) == 40
assert total([10, 30], discount_percent=25) == 30, "25% off 40 should be 30"
