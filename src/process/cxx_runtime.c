#include "process/cxx_runtime.h"

#include "base/path.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNTIME "libstdc++.so.6"

/* That name is a link to one with the version, such as libstdc++.so.6.0.30. */
static bool is_newer_than_ours(const char *runtime, arena *pool)
{
    void *ours = dlopen(RUNTIME, RTLD_LAZY | RTLD_LOCAL);
    const struct link_map *map = NULL;
    const bool is_newer = ours && dlinfo(ours, RTLD_DI_LINKMAP, &map) == 0 &&
                          strverscmp(path_name(path_resolve(pool, runtime)),
                                     path_name(path_resolve(pool, map->l_name))) > 0;
    if (ours) {
        dlclose(ours);
    }
    return is_newer;
}

void cxx_runtime_suit(const char *library, char **argv)
{
    arena pool = {0};
    const char *runtime =
        path_from(&pool, path_folder(&pool, path_resolve(&pool, library)), RUNTIME);
    const char *preloaded = getenv("LD_PRELOAD");
    /* The loader cuts its list at these two. */
    if (!strpbrk(runtime, " :") && !(preloaded && strstr(preloaded, runtime)) &&
        path_exists(runtime) && is_newer_than_ours(runtime, &pool)) {
        setenv("LD_PRELOAD",
               preloaded && *preloaded ? arena_printf(&pool, "%s:%s", preloaded, runtime) : runtime,
               1);
        execv(path_resolve(&pool, "/proc/self/exe"), argv);
    }
    arena_free(&pool);
}
