/* The shared ring: every record sent is read whole and in order, or counted as lost. */
#include <pthread.h>
#include <stdlib.h>

#include "probes/tenure/ring.h"
#include "tests/e2e/harness.h"

#define WRITERS 3
#define RECORDS_A_WRITER 200000

static struct page *page;
static struct ring_reader reader;
static int writers_done;

static int setup(void **state)
{
	(void)state;
	page = aligned_alloc(64, sizeof(*page));
	memset(page, 0, sizeof(*page));
	ring_reader_init(&reader, page);
	return 0;
}

static int teardown(void **state)
{
	(void)state;
	free(page);
	return 0;
}

/* Its size and every word follow from its number. */
static void send_numbered(uint16_t writer, uint64_t number)
{
	size_t words = 3 + number % 40;
	union record_words record = {
		.header = { .id = writer, .size_bytes = (uint16_t)(words * 8), .time_ns = number }
	};

	for (size_t i = 2; i < words; i++)
		record.words[i] = number * i;
	ring_write(page, &record);
}

/* Gives how many were read. `next` holds each writer's least number that may still come. */
static uint64_t read_all(uint64_t *next, bool last)
{
	union record_words record;
	uint64_t count = 0;

	for (; ring_read(&reader, &record, last); count++) {
		uint64_t number = record.header.time_ns;

		assert_true(number >= next[record.header.id]);
		next[record.header.id] = number + 1;
		assert_int_equal(record_word_count(&record), 3 + number % 40);
		for (size_t i = 2; i < record_word_count(&record); i++)
			if (record.words[i] != number * i)
				fail_msg("record %lu is torn", number);
	}
	return count;
}

static void a_reader_that_keeps_up_loses_nothing_over_many_laps(void **state)
{
	uint64_t next = 0;

	(void)state;
	for (uint64_t number = 0; number < 100000; number++) {
		send_numbered(0, number);
		assert_int_equal(read_all(&next, false), 1);
	}
	assert_int_equal(reader.lost, 0);
}

static void an_overrun_is_counted_exactly_even_where_the_ticket_carries(void **state)
{
	uint64_t next = 0, read;

	(void)state;
	page->next_ticket = UINT64_MAX - 1000;
	ring_reader_init(&reader, page);
	for (uint64_t number = 0; number < 100000; number++)
		send_numbered(0, number);
	read = read_all(&next, false);
	assert_in_range(read, 5000, 50000);
	assert_int_equal(read + reader.lost, 100000);
	assert_int_equal(next, 100000);
}

static void an_unfinished_frame_is_waited_for_and_at_last_skipped(void **state)
{
	uint64_t next = 0;

	(void)state;
	send_numbered(0, 0);
	page->next_ticket += TICKET_RECORD + 10;
	send_numbered(0, 2);
	assert_int_equal(read_all(&next, false), 1);
	assert_int_equal(reader.lost, 0);
	assert_int_equal(read_all(&next, true), 1);
	assert_int_equal(reader.lost, 1);
}

static void a_damaged_frame_is_lost_and_the_next_is_read(void **state)
{
	uint64_t next = 0;

	(void)state;
	send_numbered(0, 5);
	send_numbered(0, 6);
	page->ring[FRAME_HEAD_WORDS + 4] ^= 1;
	assert_int_equal(read_all(&next, true), 1);
	assert_int_equal(reader.lost, 1);
}

static void *write_many(void *writer)
{
	for (uint64_t number = 0; number < RECORDS_A_WRITER; number++)
		send_numbered((uint16_t)(uintptr_t)writer, number);
	__atomic_add_fetch(&writers_done, 1, __ATOMIC_RELEASE);
	return NULL;
}

static void read_and_lost_add_up_with_racing_writers(void **state)
{
	uint64_t next[WRITERS] = { 0 }, read = 0;
	pthread_t threads[WRITERS];

	(void)state;
	for (uintptr_t i = 0; i < WRITERS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, write_many, (void *)i), 0);
	while (__atomic_load_n(&writers_done, __ATOMIC_ACQUIRE) < WRITERS) {
		read += read_all(next, false);
		sched_yield();
	}
	for (int i = 0; i < WRITERS; i++)
		pthread_join(threads[i], NULL);
	read += read_all(next, true);
	assert_int_equal(read + reader.lost, WRITERS * RECORDS_A_WRITER);
}

#define ring_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ring_test(a_reader_that_keeps_up_loses_nothing_over_many_laps),
		ring_test(an_overrun_is_counted_exactly_even_where_the_ticket_carries),
		ring_test(an_unfinished_frame_is_waited_for_and_at_last_skipped),
		ring_test(a_damaged_frame_is_lost_and_the_next_is_read),
		ring_test(read_and_lost_add_up_with_racing_writers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
