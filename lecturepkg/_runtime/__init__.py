"""How the work is run. Import from the modules themselves.

``compiling`` turns a loop into machine code, by way of ``compilers``, and ``threads`` shares such a
loop among cores. ``seeds`` draws every member's seed before the work starts, so that the result
does not depend on the number of workers. ``progress`` shows the bar of a long fit, and
``arithmetic`` holds an exponential that compiled loops share.
"""
