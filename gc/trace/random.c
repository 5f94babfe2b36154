#include "gc/trace/random.h"

#include <unistd.h>

#include "gc/os/sync.h"

#define LN_2 0.6931471805599453

static uint64_t position;

void random_seed(void)
{
	position = os_now_ns() ^ (uint64_t)getpid() << 40;
}

/* SplitMix64. */
double random_share(void)
{
	uint64_t bits = ATOMIC_ADD(position, 0x9e3779b97f4a7c15);

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return ((double)((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-52;
}

/* -ln(share), by the series for 2 atanh(z) once the share is near 1. */
double random_gap(void)
{
	double share = random_share(), halvings = 0, z, zz;

	while (share < 0.7) {
		share *= 2;
		halvings++;
	}
	z = (share - 1) / (share + 1);
	zz = z * z;
	return halvings * LN_2 - 2 * z * (1 + zz * (1.0 / 3 + zz * (1.0 / 5 + zz * (1.0 / 7))));
}

/* A short series for a small part of x, then doubled: chance(2x) = c (2 - c). */
double random_gap_chance(double x)
{
	unsigned int doublings = 0;
	double chance;

	if (x > 40)
		return 1;
	while (x > 1.0 / 64) {
		x /= 2;
		doublings++;
	}
	chance = x * (1 - x * (1.0 / 2 - x * (1.0 / 6)));
	while (doublings--)
		chance *= 2 - chance;
	return chance;
}
