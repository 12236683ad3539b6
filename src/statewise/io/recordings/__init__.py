"""Spike recordings, from the formats that labs and archives use."""
