"""The hidden Markov recursions, on vector instructions. They know no emission family.

`Inference` is the way in. Beneath it the code has five words of its own:

- A **lane** is one of the numbers that a vector instruction works on at once: there are 16 in
  double precision, and 32 in single. Each lane runs the recursion on its own stretch of the data,
  so a kernel's arrays have the lanes as their last axis.
- A **block** is a run of whole sequences, small enough for the processor's cache, and laid across
  the lanes. It is the unit of work.
- A **space** is the number system in which probabilities are held: single precision, double
  precision, or logarithms. A block is tried in a fast space, and redone in logarithms if that
  space cannot hold it.
- A **sweep** is one block's way through the recursion in one space: forward, and then back if the
  posterior is needed. Its states, likelihood and gradient are all read from it.
- A **tile** is the spike kernel's use of the lanes: consecutive bins of one trial, side by side.
  That kernel has no recursion, so a bin need not wait for the one before it.

`recursion.py` has the mathematics, and `simd/` what it is written in.
"""
