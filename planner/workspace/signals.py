"""The files by which a worker and the page see each other."""

# Empty until the worker has started.
PROGRESS = ".progress"
CANCEL = ".cancel"
# Locked for as long as the worker lives.
ALIVE = ".alive"
