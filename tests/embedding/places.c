/* A shared object's variables, for holder.c. Built once to link with and once to dlopen(). */
#include <stdint.h>

volatile uintptr_t *PLACE(int index);

static uintptr_t zeroed, initialised = 1;
static __thread uintptr_t thread_local[64];

volatile uintptr_t *PLACE(int index)
{
	return index == 0 ? &zeroed : index == 1 ? &initialised : &thread_local[63];
}
