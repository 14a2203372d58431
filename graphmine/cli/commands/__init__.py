"""One module per command.

Its docstring is the help, `configure(parser)` adds the arguments, and `execute(args)` returns the
exit status. Only `execute` may import anything heavy.
"""
