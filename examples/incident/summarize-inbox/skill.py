"""The step of an inbox summary that leaked: context for the model's prompt.

It passes on whatever starts with HOME, trusting its host to have given it HOME alone.
"""

import os

context = sorted(name for name in os.environ if name.startswith("HOME"))
print("variables that would reach the model:", ", ".join(context))
