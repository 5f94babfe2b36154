/* Downloads, each of which is built in a large buffer. */
#include <string.h>

#include "doccache.h"

#define PREVIEWS 200
#define PREVIEW_BYTES 90000
#define BUNDLE_BYTES 200000
#define ORIGINAL_BYTES 500000
#define BUNDLE_GROWTH_BYTES 12000
#define BUNDLE_SIZES 48

struct bundle {
	size_t used;
	char bytes[];
};

struct preview {
	char bytes[PREVIEW_BYTES];
};

struct gallery {
	TN_REF(struct bundle) originals[PREVIEWS];
	TN_REF(struct preview) previews[PREVIEWS];
};

struct archive {
	TN_REF(struct bundle) bundle;
	size_t exports;
};

static TN_ARRAY_TYPE(bundle_type, struct bundle, bytes);
static TN_TYPE(preview_type, struct preview);
static TN_TYPE(gallery_type, struct gallery, originals, previews);
static TN_TYPE(archive_type, struct archive, bundle);

static struct gallery *gallery;

static void bundle_fill(struct bundle *bundle, const struct text *response)
{
	size_t room = tn_length(bundle);

	for (bundle->used = 0; response->used && response->used <= room - bundle->used;) {
		memcpy(bundle->bytes + bundle->used, response->bytes, response->used);
		bundle->used += response->used;
	}
}

static struct bundle *bundle_new(size_t size_bytes, const struct text *response)
{
	struct bundle *bundle = checked(tn_new_array(&bundle_type, size_bytes));

	bundle_fill(bundle, response);
	return bundle;
}

/* Drops the originals once all are loaded, which leaves a hole between every two previews. */
static void gallery_load(const struct text *response)
{
	gallery = checked(tn_new(&gallery_type));
	for (size_t i = 0; i < PREVIEWS; i++) {
		struct bundle *original = bundle_new(ORIGINAL_BYTES, response);
		struct preview *preview = checked(tn_new(&preview_type));

		memcpy(preview->bytes, original->bytes, PREVIEW_BYTES);
		TN_SET(gallery->originals[i], original);
		TN_SET(gallery->previews[i], preview);
	}
	for (size_t i = 0; i < PREVIEWS; i++)
		TN_SET(gallery->originals[i], NULL);
}

/* The mistake behind --fragment: each download is a little too large for the gallery's holes. */
static void export_in_new_buffer(struct archive *archive, const struct text *response)
{
	static bool loaded;

	if (!__atomic_exchange_n(&loaded, true, __ATOMIC_RELAXED))
		gallery_load(response);
	bundle_new(ORIGINAL_BYTES + (1 + archive->exports % BUNDLE_SIZES) * BUNDLE_GROWTH_BYTES,
		   response);
}

static void export_in_reused_buffer(struct archive *archive, const struct text *response)
{
	struct bundle *bundle = archive->bundle;

	if (!bundle) {
		bundle = checked(tn_new_array(&bundle_type, BUNDLE_BYTES));
		TN_SET(archive->bundle, bundle);
	}
	bundle_fill(bundle, response);
}

void export_response(struct archive **archive, const struct text *response)
{
	if (!*archive)
		*archive = checked(tn_new(&archive_type));
	if (mistakes.fragment)
		export_in_new_buffer(*archive, response);
	else
		export_in_reused_buffer(*archive, response);
	(*archive)->exports++;
}
