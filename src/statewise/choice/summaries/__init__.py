"""The numbers behind the choice study's figures and findings."""
