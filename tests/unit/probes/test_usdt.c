/* The BPF program, attached to a probe in this test. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define STAP_SDT_ARG_CONSTRAINT nr
#include <sys/sdt.h>

#include "probes/usdt.h"
#include "tests/e2e/harness.h"

#define RECORDS_A_HIT 7

static const struct usdt_probe probe = { "test", "range", .ranges = { { 1, 2 } },
					 .ranges_only = true, .count_arg = 3 };

static char sent[USDT_MAX_LONE_RANGE_BYTES];

struct tally {
	size_t hits, bytes;
};

static __attribute__((noinline)) void fire(const void *bytes, size_t size_bytes)
{
	__asm__ volatile("" : : "r"(bytes) : "memory");
	STAP_PROBE3(test, range, bytes, size_bytes, RECORDS_A_HIT);
}

static void count_hit(const struct usdt_hit *hit, void *arg)
{
	struct tally *tally = arg;

	assert_memory_equal(hit->ranges[0].bytes, sent, hit->ranges[0].size_bytes);
	tally->hits++;
	tally->bytes += hit->ranges[0].size_bytes;
}

static struct usdt *attach(void)
{
	struct problem problem;
	struct usdt *usdt;

	require_root();
	for (size_t i = 0; i < sizeof(sent); i++)
		sent[i] = (char)(i % 251);
	if (usdt_attach(&usdt, getpid(), "/proc/self/exe", &probe, 1, USDT_SMALL_RING, &problem))
		fail_msg("%s", problem.text);
	return usdt;
}

/* Gives the records lost. */
static uint64_t finish(struct usdt *usdt, struct tally *tally)
{
	uint64_t lost = usdt_take_lost(usdt);

	*tally = (struct tally){ 0 };
	while (usdt_drain(usdt, count_hit, tally))
		;
	usdt_close(usdt);
	usdt_await_closes();
	return lost;
}

static void a_range_arrives_whole_in_each_size_class(void **state)
{
	struct usdt *usdt = attach();
	struct tally tally;
	size_t total = 0;

	(void)state;
	for (size_t size = 256; size < sizeof(sent); size *= 2) {
		fire(sent, size + 1);
		fire(sent, 2 * size);
		total += 3 * size + 1;
	}
	assert_int_equal(finish(usdt, &tally), 0);
	assert_int_equal(tally.bytes, total);
}

static void a_hit_whose_page_is_absent_counts_all_its_records_as_lost(void **state)
{
	struct usdt *usdt = attach();
	void *untouched = mmap(NULL, 100, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct tally tally;

	(void)state;
	fire(untouched, 100);
	fire(sent, 100);
	munmap(untouched, 100);
	assert_int_equal(finish(usdt, &tally), RECORDS_A_HIT);
	assert_int_equal(tally.hits, 1);
}

static void the_ring_has_the_size_asked_for_and_counts_what_overflows(void **state)
{
	const size_t room = USDT_SMALL_RING / sizeof(sent);
	struct usdt *usdt = attach();
	struct tally tally;
	uint64_t lost;

	(void)state;
	for (size_t i = 0; i < 2 * room; i++)
		fire(sent, sizeof(sent));
	lost = finish(usdt, &tally);
	assert_in_range(tally.hits, room * 9 / 10, room);
	assert_int_equal(lost, (2 * room - tally.hits) * RECORDS_A_HIT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(a_range_arrives_whole_in_each_size_class),
		e2e_test(a_hit_whose_page_is_absent_counts_all_its_records_as_lost),
		e2e_test(the_ring_has_the_size_asked_for_and_counts_what_overflows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
