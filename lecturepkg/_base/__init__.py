"""What every other part of the package stands on. Import from the modules themselves.

``types`` names what users pass. ``parameters`` and ``limits`` check arguments, and ``messages``
words the errors and warnings. ``fitting`` undoes a fit that fails. ``storing`` holds the base of
every estimator and result, and with ``moved`` it keeps old pickles opening. ``display`` and
``rounding`` show results. ``simplex`` is the least squares that magging and stacking share.
"""
