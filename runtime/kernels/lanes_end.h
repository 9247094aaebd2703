// Ends the part of a file that lanes.h began.
#undef T
#undef SUFFIX
#undef BITS
#undef IS_FLOAT
#undef EACH_LANE
