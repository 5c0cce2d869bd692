/* Stands in front of getaddrinfo(), so that the tests have host names and ask no name server. Every
 * name but these two is unknown. */
#pragma once

#include <stdatomic.h>

#define TEST_HOST "broker.invalid"      /* 127.0.0.1 */
#define TEST_STUCK_HOST "stuck.invalid" /* does not return while `test_resolver_is_stuck` */

/* Set by such a look-up; the test clears it. */
extern atomic_bool test_resolver_is_stuck;
