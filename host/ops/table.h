// Every primitive. ROW(name) stands for `const Op name_op`.
#ifndef GPUPRIM_HOST_OPS_TABLE_H
#define GPUPRIM_HOST_OPS_TABLE_H

#define OPS(ROW)                                                                                   \
  ROW(histogram)                                                                                   \
  ROW(reduce)                                                                                      \
  ROW(count)                                                                                       \
  ROW(topk)                                                                                        \
  ROW(select)                                                                                      \
  ROW(scan)                                                                                        \
  ROW(sobol)                                                                                       \
  ROW(integrate)                                                                                   \
  ROW(custom)

#endif
