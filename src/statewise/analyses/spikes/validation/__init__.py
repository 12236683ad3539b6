"""Does the spike model converge, and predict held-out trials?"""
