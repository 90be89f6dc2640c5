"""What the members' votes say (chapters 1, 3 and 12), and which rows can judge them.

``majority_vote`` has the error of independent voters, ``breiman`` the bound from strength and
correlation, and ``error_curve`` the error against the number of members. They count votes with
``vote_table`` and ``poll``. ``training_rows`` tells whether a model has seen some rows, and
``out_of_bag`` which of them each member left out.
"""
