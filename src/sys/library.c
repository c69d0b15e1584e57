#include "sys/library.h"

#include <dlfcn.h>
#include <string.h>

int library_load(const char *soname, const struct library_symbol *symbols, void *table, struct error *err)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
	if (!library) {
		suggest(err, "install the package that provides %s", soname);
		return fail(err, ERROR_HOST, "cannot load %s", dlerror());
	}
	for (; symbols->name; symbols++) {
		void *address = dlsym(library, symbols->name);
		if (!address) {
			suggest(err, "install a newer %s", soname);
			return fail(err, ERROR_HOST, "cannot use %s: it has no %s", soname, symbols->name);
		}
		memcpy((char *)table + symbols->offset, &address, sizeof(address));
	}
	return 0;
}
