"""What timings.py times. Each module has a function `features`, which takes a `Bench`."""
