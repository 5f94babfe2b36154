/* Opens a program built as a shared object, and so libtenure itself, long after start-up. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	int status;

	if (!plugin) {
		puts(dlerror());
		return 2;
	}
	status = ((int (*)(void))dlsym(plugin, "main"))();
	dlclose(plugin);
	return status;
}
