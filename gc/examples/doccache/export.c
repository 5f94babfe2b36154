/* Downloads: each is built in a large buffer, and leaves a preview that is kept for a while. */
#include <string.h>

#include "doccache.h"

#define PREVIEWS_KEPT 24
#define PREVIEW_BYTES 90000
#define BUNDLE_BYTES 200000
#define BUNDLE_GROWTH_BYTES 24000
#define BUNDLE_SIZES 48

struct bundle {
	size_t used;
	char bytes[];
};

struct preview {
	char bytes[PREVIEW_BYTES];
};

struct archive {
	TN_REF(struct preview) previews[PREVIEWS_KEPT];
	TN_REF(struct bundle) bundle;
	size_t exports;
};

static TN_ARRAY_TYPE(bundle_type, struct bundle, bytes);
static TN_TYPE(preview_type, struct preview);
static TN_TYPE(archive_type, struct archive, previews, bundle);

static void bundle_fill(struct bundle *bundle, const struct text *response)
{
	size_t room = tn_length(bundle);

	for (bundle->used = 0; response->used && response->used <= room - bundle->used;) {
		memcpy(bundle->bytes + bundle->used, response->bytes, response->used);
		bundle->used += response->used;
	}
}

/*
 * The mistake behind --fragment. Each bundle is a little larger than the hole
 * that the last one left, and the previews between the holes keep them apart.
 */
static void export_in_new_buffers(struct archive *archive, const struct text *response)
{
	size_t size_bytes = BUNDLE_BYTES + archive->exports % BUNDLE_SIZES * BUNDLE_GROWTH_BYTES;
	struct bundle *bundle = checked(tn_new_array(&bundle_type, size_bytes));
	struct preview *preview = checked(tn_new(&preview_type));

	bundle_fill(bundle, response);
	memcpy(preview->bytes, bundle->bytes, PREVIEW_BYTES);
	TN_SET(archive->previews[archive->exports % PREVIEWS_KEPT], preview);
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
		export_in_new_buffers(*archive, response);
	else
		export_in_reused_buffer(*archive, response);
	(*archive)->exports++;
}
