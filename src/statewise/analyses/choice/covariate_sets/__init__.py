"""Which covariates matter?"""
