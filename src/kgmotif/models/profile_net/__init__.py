"""The 2023 paper's recommender. Training needs PyTorch; serving does not."""
