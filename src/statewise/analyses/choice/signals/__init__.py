"""Do pupil size, running and other signals follow the states?"""
