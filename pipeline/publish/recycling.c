/* Which of a topic's messages makes way for the next.
 *
 * A reader of several topics needs the same frame in each, so a fast topic spares the frames that
 * the slow branch was chosen to take. Only the latest choices are known, and a long branch delivers
 * after they are forgotten. So a few are reserved until the reader's other topics get that far. */
#include "pipeline/publish/state.h"

/* In the order in which they make way. */
typedef enum Worth { ORDINARY, CHOSEN, PROMISED } Worth;

bool slot_is_awaited(const Topic *topic, const Slot *slot)
{
    for (int i = 0; i < topic->subscriber_count; i++)
        if (subscriber_awaits(topic->subscribers[i], topic, slot)) return true;
    return false;
}

bool slot_is_early(const Topic *topic, const Slot *slot)
{
    for (int i = 0; slot->message.sequence && i < topic->subscriber_count; i++)
        if (subscriber_lags(topic->subscribers[i], slot->message.stamp.frame)) return true;
    return false;
}

static bool is_chosen(const Slot *slot, const Keeping *keeping)
{
    for (int i = 0; keeping && slot->message.sequence && i < MAX_KEPT_FRAMES; i++)
        if (slot->message.stamp.source_ns == keeping->chosen_ns[i]) return true;
    return false;
}

void slots_reserve(Topic *topic, const Keeping *keeping)
{
    Slot *const end = topic->slots + topic->wire.slot_count;
    int reserved = 0;
    for (Slot *slot = topic->slots; slot < end; slot++) {
        slot->reserved = slot->reserved && slot_is_early(topic, slot);
        reserved += slot->reserved;
    }
    for (Slot *slot = topic->slots; slot < end && reserved < RESERVED_SLOTS; slot++)
        if (!slot->reserved && is_chosen(slot, keeping) && slot_is_early(topic, slot)) {
            slot->reserved = true;
            reserved++;
        }
}

static Worth worth_of(const Topic *topic, const Slot *slot, const Keeping *keeping)
{
    if (slot->reserved || (topic->lossless && slot_is_awaited(topic, slot))) return PROMISED;
    return is_chosen(slot, keeping) ? CHOSEN : ORDINARY;
}

Slot *slots_find_spare(Topic *topic, const Keeping *keeping)
{
    enum { WORTH_SHIFT = 62 };
    for (int i = 0; i < topic->subscriber_count; i++)
        subscriber_collect_releases(topic->subscribers[i]);
    Slot *best = topic->slots;
    uint64_t best_rank = UINT64_MAX;
    for (Slot *slot = topic->slots; slot < topic->slots + topic->wire.slot_count; slot++) {
        if (slot->leases > 0 || slot->message.sequence >= best_rank) continue;
        const uint64_t rank = slot->message.sequence | (uint64_t)worth_of(topic, slot, keeping)
                                                           << WORTH_SHIFT;
        if (rank < best_rank) best = slot, best_rank = rank;
    }
    return best;
}
