# Every wait and deadline, in seconds. The platforms allow three, which a busy machine can miss.
PATIENCE = 60
