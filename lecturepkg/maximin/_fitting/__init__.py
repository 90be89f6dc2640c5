"""The members of magging (chapter 10).

``groups`` divides the rows. ``group_fits`` fits a regressor to each group, ``least_squares`` by
default, and represents the members as points. ``scatter`` accumulates their covariances.
"""
