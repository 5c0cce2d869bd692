#include "tests/publish/resolver.h"

#include <dlfcn.h>
#include <glib.h>
#include <netdb.h>

atomic_bool test_resolver_is_stuck;

__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *hints,
                                                       struct addrinfo **found) {
    if (g_strcmp0(name, TEST_STUCK_HOST) == 0)
        for (test_resolver_is_stuck = TRUE; test_resolver_is_stuck;)
            g_usleep(10000);
    if (g_strcmp0(name, TEST_HOST) != 0 && g_strcmp0(name, "127.0.0.1") != 0)
        return EAI_NONAME;
    __typeof__(&getaddrinfo) real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real("127.0.0.1", service, hints, found);
}
