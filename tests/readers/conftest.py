# These import MindSpore, which must stay out of the process that runs the other tests.
collect_ignore = ["live_checks.py", "make_fixtures.py"]
