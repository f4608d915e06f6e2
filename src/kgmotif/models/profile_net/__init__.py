"""The 2023 paper's recommender. Training needs PyTorch; serving does not.

scorer      the settings, the inputs, and scoring with NumPy
network     the network in PyTorch, and its training
"""
