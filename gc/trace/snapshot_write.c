/*
 * Writes the heap's graph as snapshot_format.h lays it out.
 *
 * SNAPSHOT-BOUNDED  It takes one small buffer, whatever the heap's size.
 * SNAPSHOT-PATIENCE A reader may keep the program waiting for PATIENCE_NS at a stretch.
 *                   Bytes read earn that time back, so one that trickles runs out too.
 *
 * Nothing is collected first. That halves the pause, leaves each object in its
 * generation, and works with the heap full; the tool finds what is garbage.
 */
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gc/heap/cards.h"
#include "gc/heap/object.h"
#include "gc/os/memory.h"
#include "gc/trace/snapshot.h"
#include "gc/trace/snapshot_format.h"
#include "gc/trace/timer.h"
#include "gc/trace/walk.h"

#define BUFFER_BYTES (128 * KB)
/* Room for the longest record that is written without a check in between. */
#define SLACK_BYTES (3 * SNAPSHOT_MAX_TEXT_BYTES)
#define PATIENCE_NS (1000 * MS)
#define PATIENCE_NS_A_BYTE 100

struct output {
	uint8_t *at;
	uintptr_t object;     /* the one being written */
	uintptr_t next_words; /* where the last one ended */
	uint64_t objects, patience_ns;
	uint64_t paused_before_ns;
	int fd, err;
	int named_tid;
	char thread_name[32];
	uint8_t buffer[BUFFER_BYTES + SLACK_BYTES];
};

static void wait_for_reader(struct output *out)
{
	struct pollfd pipe = { .fd = out->fd, .events = POLLOUT };
	uint64_t start_ns = os_now_ns();

	poll(&pipe, 1, (int)(out->patience_ns / MS) + 1);
	out->patience_ns = excess(out->patience_ns, os_now_ns() - start_ns);
	if (!out->patience_ns)
		out->err = -ETIMEDOUT;
}

static NOINLINE void flush(struct output *out)
{
	for (const uint8_t *from = out->buffer; !out->err && from < out->at;) {
		ssize_t written = write(out->fd, from, (size_t)(out->at - from));

		if (written > 0) {
			from += written;
			out->patience_ns =
				min_size(out->patience_ns + (size_t)written * PATIENCE_NS_A_BYTE,
					 PATIENCE_NS);
		} else if (written < 0 && errno == EAGAIN) {
			wait_for_reader(out);
		} else if (!written || errno != EINTR) {
			out->err = written ? -errno : -EIO;
		}
	}
	out->at = out->buffer;
}

INLINE void flush_if_full(struct output *out)
{
	if (unlikely(out->at >= out->buffer + BUFFER_BYTES))
		flush(out);
}

static void put_number(struct output *out, uint64_t number)
{
	out->at = snapshot_put(out->at, number);
}

static void put_tag(struct output *out, enum snapshot_tag tag)
{
	flush_if_full(out);
	put_number(out, tag);
}

static void put_text(struct output *out, const char *text)
{
	size_t length = text ? strnlen(text, SNAPSHOT_MAX_TEXT_BYTES) : 0;

	put_number(out, length);
	out->at = mempcpy(out->at, text ?: "", length);
}

static void put_begin(struct output *out, enum snapshot_trigger trigger)
{
	struct tn_stats stats;
	uint64_t heap_bytes;

	tn_get_stats(&stats);
	heap_bytes = excess(stats.loh_bytes, stats.loh_free_bytes);
	for (int i = 0; i < GENERATIONS; i++)
		heap_bytes += excess(stats.generation_bytes[i], stats.gap_bytes[i]);
	out->at = mempcpy(out->at, SNAPSHOT_MAGIC, SNAPSHOT_MAGIC_BYTES);
	put_tag(out, SNAPSHOT_BEGIN);
	put_number(out, (uint64_t)getpid());
	put_number(out, os_now_ns());
	put_number(out, trigger);
	put_number(out, stats.collections[0]);
	put_number(out, heap_bytes);
	put_text(out, program_invocation_name);
}

static void find_build_id(const uint8_t *notes, const ElfW(Phdr) * segment, char *hex, size_t size)
{
	size_t align = segment->p_align == 8 ? 8 : 4;

	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
		size_t id_at = align_up(at + sizeof(*note) + note->n_namesz, align);

		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) &&
		    2 * note->n_descsz < size)
			for (size_t i = 0; i < note->n_descsz; i++)
				snprintf(hex + 2 * i, 3, "%02x", notes[id_at + i]);
		at = align_up(id_at + note->n_descsz, align);
	}
}

/* By the mapping of a segment, since a relative name means nothing after chdir(). */
static bool find_mapped_path(const struct dl_phdr_info *module, char *path, size_t size)
{
	size_t page_bytes = (size_t)getpagesize();

	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t address = module->dlpi_addr + segment->p_vaddr;
		char link[64];
		ssize_t length;

		if (segment->p_type != PT_LOAD)
			continue;
		snprintf(link, sizeof(link), "/proc/self/map_files/%zx-%zx",
			 address - address % page_bytes,
			 align_up(address + segment->p_filesz, page_bytes));
		length = readlink(link, path, size - 1);
		if (length > 0) {
			path[length] = '\0';
			return true;
		}
	}
	return false;
}

/* The loader's name for a module may be empty or relative; the kernel's is neither. */
static void find_path(const char *name, char *path, size_t size)
{
	int fd = open(*name ? name : "/proc/self/exe", O_PATH | O_CLOEXEC);
	char link[32];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = readlink(link, path, size - 1);
	if (length > 0)
		path[length] = '\0';
	else
		snprintf(path, size, "%s", name);
	if (fd >= 0)
		close(fd);
}

static int put_module(struct dl_phdr_info *module, size_t size, void *arg)
{
	uintptr_t start = UINTPTR_MAX, end = 0;
	char path[SNAPSHOT_MAX_TEXT_BYTES], build_id[129] = "";
	struct output *out = arg;

	(void)size;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t address = module->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_NOTE)
			find_build_id((const uint8_t *)address, segment, build_id,
				      sizeof(build_id));
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W)) {
			start = min_size(start, address);
			end = max_size(end, address + segment->p_memsz);
		}
	}
	if (!end)
		return 0;
	if (!*module->dlpi_name || *module->dlpi_name == '/' ||
	    !find_mapped_path(module, path, sizeof(path)))
		find_path(module->dlpi_name, path, sizeof(path));
	put_tag(out, SNAPSHOT_MODULE);
	put_number(out, module->dlpi_addr);
	put_number(out, start);
	put_number(out, end);
	put_text(out, path);
	put_text(out, build_id);
	return 0;
}

static void put_fields(struct output *out, const struct tn_field *field, bool of_element)
{
	for (; field && field->name; field++) {
		if (field->kind == TN_SLOT_DATA)
			continue;
		put_tag(out, SNAPSHOT_FIELD);
		put_text(out, field->name);
		put_number(out, field->offset);
		put_number(out, field->count ?: 1);
		put_number(out, of_element);
	}
}

static void put_type(struct output *out, const struct tn_type *type)
{
	put_tag(out, SNAPSHOT_TYPE);
	put_text(out, type->name);
	put_number(out, type->size);
	put_text(out, type->element_name);
	put_number(out, type->element_size);
	put_fields(out, type->fields, false);
	put_fields(out, type->element_fields, true);
}

/* A thread's roots come together, so remembering one name is enough. */
static const char *thread_name(struct output *out, int tid)
{
	ssize_t length = 0;
	char path[48];
	int fd;

	if (tid == out->named_tid)
		return out->thread_name;
	out->named_tid = tid;
	snprintf(path, sizeof(path), "/proc/self/task/%d/comm", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, out->thread_name, sizeof(out->thread_name));
		close(fd);
	}
	if (length > 1)
		out->thread_name[length - 1] = '\0';
	else
		snprintf(out->thread_name, sizeof(out->thread_name), "%d", tid);
	return out->thread_name;
}

static void put_root(void *object, const struct root_source *source, void *arg)
{
	static const enum snapshot_root kinds[] = {
		[ROOT_STACK] = SNAPSHOT_ROOT_STACK,
		[ROOT_THREAD_LOCAL] = SNAPSHOT_ROOT_THREAD_LOCAL,
		[ROOT_GLOBAL] = SNAPSHOT_ROOT_GLOBAL,
		[ROOT_RANGE] = SNAPSHOT_ROOT_RANGE,
		[ROOT_STRONG_HANDLE] = SNAPSHOT_ROOT_STRONG_HANDLE,
		[ROOT_PINNED_HANDLE] = SNAPSHOT_ROOT_PINNED_HANDLE,
		[ROOT_FREACHABLE] = SNAPSHOT_ROOT_FREACHABLE,
	};
	bool of_thread = source->kind == ROOT_STACK || source->kind == ROOT_THREAD_LOCAL;
	bool of_variable = source->kind == ROOT_GLOBAL || source->kind == ROOT_RANGE;
	struct output *out = arg;

	put_tag(out, SNAPSHOT_ROOT);
	put_number(out, kinds[source->kind]);
	put_number(out, (uintptr_t)object / WORD_BYTES);
	put_number(out, of_variable ? (uintptr_t)source->where : 0);
	put_text(out, of_thread && source->tid ? thread_name(out, source->tid) : "");
}

static void put_dependent(void *key, void *dependent, void *arg)
{
	put_tag(arg, SNAPSHOT_DEPENDENT);
	put_number(arg, (uintptr_t)key / WORD_BYTES);
	put_number(arg, (uintptr_t)dependent / WORD_BYTES);
}

INLINE void put_reference(uintptr_t *slot, bool tagged, void *arg)
{
	uintptr_t target = slot_decode(*slot, tagged), object;
	struct output *out = arg;

	if (!is_object(target))
		return;
	object = out->object;
	out->at = snapshot_put(snapshot_put(out->at, ((uintptr_t)slot - object) / WORD_BYTES + 1),
			       snapshot_zigzag(target / WORD_BYTES - object / WORD_BYTES));
	flush_if_full(out);
}

static void put_object(void *start, void *arg)
{
	uintptr_t object = (uintptr_t)start;
	uint64_t header = header_read(object), size_words = object_bytes(object) / WORD_BYTES;
	unsigned int space = header & H_SIZE ? generation_of(object) : SNAPSHOT_LOH;
	struct output *out = arg;
	uint8_t *at = out->at;

	if (out->err)
		return;
	at = snapshot_put(at, SNAPSHOT_OBJECT + header_type(header) * SNAPSHOT_SPACES + space);
	at = snapshot_put(at, snapshot_zigzag(object / WORD_BYTES - out->next_words));
	out->at = snapshot_put(at, size_words);
	out->next_words = object / WORD_BYTES + size_words;
	out->object = object;
	out->objects++;
	slots_of(object, header, put_reference, out);
	*out->at++ = 0;
	flush_if_full(out);
}

static int put_heap(void *arg)
{
	struct output *out = arg;

	out->paused_before_ns = collection_paused_ns();
	for (uint32_t id = 1; walk_type(id); id++)
		put_type(out, walk_type(id));
	walk_roots(put_root, out);
	walk_dependents(put_dependent, out);
	walk_objects(put_object, out);
	return 0;
}

static int put_stream(struct output *out, enum snapshot_trigger trigger)
{
	int err;

	put_begin(out, trigger);
	/* It takes the loader's lock, which a stopped thread may hold. */
	dl_iterate_phdr(put_module, out);
	err = walk_stopped(false, put_heap, out);
	if (err)
		return err;
	put_tag(out, SNAPSHOT_END);
	put_number(out, out->objects);
	put_number(out, collection_paused_ns() - out->paused_before_ns);
	flush(out);
	return out->err;
}

int snapshot_write(int fd, enum snapshot_trigger trigger)
{
	struct output *out = os_map(sizeof(*out));
	sigset_t broken_pipe, before;
	int err;

	if (!out)
		return -ENOMEM;
	out->at = out->buffer;
	out->fd = fd;
	out->patience_ns = PATIENCE_NS;
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
	err = put_stream(out, trigger);
	/* The reader's death must not become the program's. */
	if (err == -EPIPE)
		sigtimedwait(&broken_pipe, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	os_unmap(out, sizeof(*out));
	return err;
}
