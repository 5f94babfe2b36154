// The twin of ../workloads/graph.c; see the comments there.
using System;
using static Workload;

static class Graph {
    const int Members = 50000, Operations = 2400000, MaxFollowers = 16, Timeline = 8;

    sealed class Member {
        public Follow[] Followers = new Follow[2];
        public Notice[] Notices = new Notice[Timeline];
        public ulong Id, FollowerCount, PostsSeen;
    }
    sealed class Follow { public Member Follower; public ulong Since; }
    sealed class Post { public Member Author; public byte[] Text; }
    sealed class Notice { public Post Post; public ulong Time; }

    static void AddFollower(Member member, Member follower, ulong time) {
        var follow = new Follow { Follower = follower, Since = time };
        int count = (int)member.FollowerCount;
        if (count == MaxFollowers) {
            member.Followers[time % MaxFollowers] = follow;
            return;
        }
        if (count == member.Followers.Length) Array.Resize(ref member.Followers, 2 * count);
        member.Followers[member.FollowerCount++] = follow;
    }
    static void Publish(Member author, ulong r, ulong time) {
        var post = new Post { Author = author, Text = NewText(20 + Below(r, 260), r) };
        for (ulong i = 0; i < author.FollowerCount; i++) {
            Member reader = author.Followers[i].Follower;
            reader.Notices[reader.PostsSeen++ % Timeline] = new Notice { Post = post, Time = time };
        }
    }
    static ulong ReadNewest(Member member) {
        Notice notice = member.Notices[(member.PostsSeen - 1) % Timeline];
        return notice != null ? notice.Time + notice.Post.Author.Id + Digest(notice.Post.Text) : 0;
    }
    public static ulong Run(StallClock c) {
        var members = new Member[Members];
        ulong state = Seed, sum = 0;
        for (int i = 0; i < Members; i++) {
            if (i % 64 == 0) c.Tick();
            members[i] = new Member { Id = (ulong)i };
        }
        for (ulong time = 0; time < Operations; time++) {
            ulong r = Next(ref state), s = Next(ref state);
            int who = Below(r, Members);
            Member member = members[who];
            if (time % 64 == 0) c.Tick();
            if (s >> 62 < 2)
                AddFollower(member, members[(who + Below(s, s >> 59 != 0 ? 256 : Members)) % Members], time);
            else if (s >> 62 == 2) Publish(member, s, time);
            else sum = sum * 31 + ReadNewest(member);
        }
        return sum;
    }
}
