"""Trains the vectors and the features' weights of `taste` to predict each event from earlier ones.

config      how long and how hard to train
architecture  the network's constants, and the rows of its tables
batches     from blocks of users to windows of events, with their random draws
steps       a batch by the items and features that it touches, in parts for the threads
simd        vectors of floats for the kernels
products    products of dense and sparse matrices
layers      pooling, the residual MLP, dropout and the logits, each with a forward and a backward
pooling     the kernels that pool a history into one vector
match       the layer of the features that an item shares with the history
softmax     the loss: a sampled softmax over the next item
model       the named parameters, and the layers wired together
optimizer   AdamW
trainer     the loop over epochs, and its threads
"""
