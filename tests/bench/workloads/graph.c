/*
 * A social graph, full of cycles. Members follow each other through arrays that
 * grow, and each post is shared by the timelines of all who follow its author.
 */
#include "tests/bench/workloads/workload.h"

enum { MEMBERS = 50000, OPERATIONS = 2400000, MAX_FOLLOWERS = 16, TIMELINE = 8 };

struct member {
	SHIM_HEADER shim_refs *followers, *timeline;
	uint64_t id, follower_count, posts_seen;
};
static const shim_type member_type = { sizeof(struct member), 2 };

struct follow {
	SHIM_HEADER struct member *follower;
	uint64_t since;
};
static const shim_type follow_type = { sizeof(struct follow), 1 };

struct post {
	SHIM_HEADER struct member *author;
	shim_bytes *text;
};
static const shim_type post_type = { sizeof(struct post), 2 };

struct notice {
	SHIM_HEADER struct post *post;
	uint64_t time;
};
static const shim_type notice_type = { sizeof(struct notice), 1 };

static struct member *member_new(uint64_t id)
{
	struct member *member = shim_new_object(&member_type);

	member->id = id;
	STORE(member, followers, shim_new_ref_array(2));
	STORE(member, timeline, shim_new_ref_array(TIMELINE));
	return member;
}

/* Once the array is at its largest, a new follower takes the place of an old one. */
static void add_follower(struct member *member, struct member *follower, uint64_t time)
{
	struct follow *follow = shim_new_object(&follow_type);
	size_t count = member->follower_count;

	INIT(follow, follower, follower);
	follow->since = time;
	if (count == MAX_FOLLOWERS) {
		store_item(member->followers, time % count, follow);
		return;
	}
	if (count == member->followers->length) {
		shim_refs *wider = shim_new_ref_array(2 * count);

		for (size_t i = 0; i < count; i++)
			store_item(wider, i, member->followers->item[i]);
		STORE(member, followers, wider);
	}
	store_item(member->followers, member->follower_count++, follow);
}

static void publish(struct member *author, uint64_t r, uint64_t time)
{
	struct post *post = shim_new_object(&post_type);

	INIT(post, author, author);
	STORE(post, text, text_new(20 + below(r, 260), r));
	for (size_t i = 0; i < author->follower_count; i++) {
		struct member *reader = ((struct follow *)author->followers->item[i])->follower;
		struct notice *notice = shim_new_object(&notice_type);

		INIT(notice, post, post);
		notice->time = time;
		store_item(reader->timeline, reader->posts_seen++ % TIMELINE, notice);
	}
}

static uint64_t read_newest(const struct member *member)
{
	const struct notice *notice = member->timeline->item[(member->posts_seen - 1) % TIMELINE];

	return notice ? notice->time + notice->post->author->id + text_digest(notice->post->text)
		      : 0;
}

uint64_t graph(struct stall_clock *clock)
{
	shim_refs *members = *shim_add_root(shim_new_ref_array(MEMBERS));
	uint64_t state = SEED, sum = 0;

	for (size_t i = 0; i < MEMBERS; i++) {
		if (i % 64 == 0)
			tick(clock);
		store_item(members, i, member_new(i));
	}
	for (size_t time = 0; time < OPERATIONS; time++) {
		uint64_t r = next(&state), s = next(&state);
		size_t who = below(r, MEMBERS);
		struct member *member = members->item[who];

		if (time % 64 == 0)
			tick(clock);
		/* Most friendships are within a community of neighbouring numbers. */
		if (s >> 62 < 2)
			add_follower(
				member,
				members->item[(who + below(s, s >> 59 ? 256 : MEMBERS)) % MEMBERS],
				time);
		else if (s >> 62 == 2)
			publish(member, s, time);
		else
			sum = sum * 31 + read_newest(member);
	}
	return sum;
}
