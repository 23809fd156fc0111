import { ChangesOpener } from "./changes-opener.js";
import { byID } from "./dom.js";
import { Feed } from "./feed.js";
import { Gallery } from "./gallery.js";
import { FileCache } from "./file-cache.js";
import { MediaList } from "./media-list.js";
import { Prompts } from "./prompts.js";
import { showReply } from "./reply.js";
import { showUsage } from "./usage.js";

/** Everything that the page shows of one session: its transcript, gallery and prompts, and their cached files. */
export class View {
  /** @param {string} session "" for a workspace that has none */
  constructor(session) {
    const cache = new FileCache(session);
    this.session = session;
    this.media = new MediaList(session, cache);
    this.feed = new Feed(session, cache, this.media);
    this.gallery = new Gallery(this.media, (file) => this.feed.show(file));
    this.changes = new ChangesOpener(session, { opening: () => this.gallery.close(), sent: () => this.feed.viewport.follow() });
    this.prompts = new Prompts(session);
    /** Whether anything of the session has been shown. */
    this.loaded = false;
    byID("toggle-gallery").hidden = !session;
    byID("empty").hidden = session !== "";
  }

  /**
   * @param {string} event
   * @param {any} data
   */
  apply(event, data) {
    if (event === "snapshot") {
      this.loaded = true;
      showReply({ reset: true });
      this.feed.restart(data);
      this.feed.notifySubagents();
      this.media.refresh();
      this.changes.refresh();
    } else if (event === "entry") {
      this.feed.update(data);
      if (data.html.includes("<figure")) this.media.refresh();
      // A notice ends a turn that changed files, and reports a rewind.
      if (data.html.includes("entry notice")) this.changes.refresh();
    } else if (event === "subagent") {
      this.feed.notifySubagents(data.ids);
      if (data.media) this.media.refresh();
    } else if (event === "usage") {
      showUsage(data);
    } else if (event === "reply") {
      showReply(data);
    } else if (event === "status") {
      this.prompts.show(data);
    }
  }

  close() {
    this.media.close();
    this.gallery.close();
    this.changes.leave();
    this.feed.close();
    showReply({ reset: true });
    this.prompts.close();
    showUsage();
  }
}
