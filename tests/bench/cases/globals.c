/* Linked into the workloads, this gives them 100 MB of globals that hold numbers. */
#include <stddef.h>
#include <stdint.h>

#define WORDS ((100 << 20) / sizeof(uint64_t))

static volatile uint64_t ballast[WORDS];

static __attribute__((constructor)) void fill_ballast(void)
{
	for (size_t i = 0; i < WORDS; i++)
		ballast[i] = i;
}
