"""The spike study's figures."""
