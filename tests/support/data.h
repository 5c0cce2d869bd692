/* Real models and pictures, which are not part of the repository. */
#pragma once

/* The path of `relative` under DNNINFER_TEST_DATA, to be freed; NULL when that is unset, and the
 * test then reports a skip. */
char *test_data_path(const char *relative);
