"""Measuring models on events that they were not fitted on.

splits          `split`: holding events out of training
later           the days that the protocol "later" holds out
last_out        the orders that the protocol "last-out" holds out
control         a split with its graph shuffled
comparison      `evaluate`: fits each model, and runs the three tasks below
ranks           the task of ranking the test items
ratings         the task of predicting the test ratings
reasons         the task of giving specific, varied and true reasons
faithfulness    whether a score rests on the items that its reason cites
metrics         figures with confidence intervals
chart           a comparison as an SVG chart
tuning          `tune`: a search for better settings of `taste`
"""
