/*
 * Background collection of gen2.
 *
 *   opening pause   every young survivor goes to gen2, and the roots are taken
 *   marking         on the background thread, while young collections go on
 *   closing pause   at a safepoint of the program: the rest of the log, weak references, the LOH
 *   sweeping        on that thread, and by whoever needs a region first
 *
 * Unless it says otherwise, a function needs the heap lock.
 */
#ifndef GC_COLLECT_BACKGROUND_H
#define GC_COLLECT_BACKGROUND_H

#include "gc/collect/collection.h"

enum background_phase { BACKGROUND_IDLE, BACKGROUND_MARKING, BACKGROUND_SWEEPING };

struct background {
	enum background_phase
		phase; /* written under the heap lock; in or out of marking, in a pause */
	bool ready;    /* the marker has run out of work */
	struct event changed;
	struct collection collection;
};

extern struct background background;

/* Starts the thread if need be. False when that fails. */
bool background_available(void);
/* In the opening pause, with gen0 and gen1 empty and background.collection begun. */
void background_open(void);
/* In a pause: marks until the deadline, and closes the marking if that is all of it. */
void background_mark(uint64_t deadline_ns);
/* Sweeps some regions, and ends the collection after the last. */
void background_sweep(size_t regions);
/* In a pause: marks and sweeps whatever is left. */
void background_finish(void);
/* After a pause: there may be something for the thread to do. */
void background_notify(void);

/* Around a fork, with the heap lock held throughout. */
void background_hold(void);
void background_release(void);
void background_forget_thread(void);
/* In the child: drops the collection under way, and records nothing of it. */
void background_abandon(void);

#endif
