"""Trains the item embeddings of `taste` to predict each event from the events before it.

config      how long and how hard to train
batches     from blocks of users to windows of events, with their random draws
layers      embedding, pooling, the residual MLP and dropout, each with a forward and a backward
pooling     the kernels that pool a history into one vector
softmax     the loss: a sampled softmax over the next item
model       the named parameters, and the layers wired together
optimizer   AdamW
trainer     the loop over epochs
"""
