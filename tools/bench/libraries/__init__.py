"""Times the Triton kernels of real libraries on a GPU, stock and with tilefit."""
