"""The vector instructions beneath the recursion. `statewise.hmm` explains the words.

A kernel's author needs `lanes.py` (the operations), `spaces.py`, `layout.py` (the blocks) and
`workspace.py` (scratch memory). `elementary.py` and `intrinsics.py` write the instructions.
"""
