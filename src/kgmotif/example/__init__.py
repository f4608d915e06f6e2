"""The built-in examples.

films     well-known films, as a dataset
viewers   their simulated viewers
shop      a simulated shop, and the export of its orders
"""
