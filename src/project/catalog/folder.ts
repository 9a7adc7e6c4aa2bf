import { lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fail } from '../../core/finding.ts';
import { listOf } from '../../core/words.ts';
import { failToWrite, saveFile } from '../../files/save-file.ts';
import { signature } from '../../render/catalog/file-names.ts';
import type { Pages } from '../../render/catalog/index.ts';

/** A file that is larger than this is no page, and is not read. */
const LARGEST_PAGE = 16 * 1024 * 1024;

const statOf = (path: string): ReturnType<typeof lstatSync> => lstatSync(path, { throwIfNoEntry: false });

/** What an earlier run wrote, in the folder and in those of clusters. No symbolic link is followed. */
function earlierPages(folder: string, below = ''): [path: string, text: string][] {
  return readdirSync(join(folder, below), { withFileTypes: true }).flatMap((file): [string, string][] => {
    const path = below + file.name;
    if (file.isDirectory()) return below === '' && /^[\w-]+$/.test(file.name) ? earlierPages(folder, `${path}/`) : [];
    if (!file.isFile() || !path.endsWith('.md') || Number(statOf(join(folder, path))?.size) > LARGEST_PAGE) return [];
    const text = readFileSync(join(folder, path), 'utf8');
    return text.startsWith(signature(path)) ? [[path, text]] : [];
  });
}

function refuseOthersFiles(folder: string, pages: Pages, earlier: Pages): void {
  const subfolders = [...new Set([...pages.keys()].map(dirname))].filter((path) => path !== '.');
  const noFolders = subfolders.filter((path) => statOf(join(folder, path))?.isDirectory() === false);
  const inTheWay =
    noFolders.length > 0
      ? noFolders
      : [...pages.keys()].filter((path) => !earlier.has(path) && statOf(join(folder, path)));
  if (inTheWay.length === 0) return;
  const paths = listOf(inTheWay.map((path) => join(folder, path)));
  fail('output', `The catalog would replace ${paths}, which it did not write, so nothing was written`, {
    hint: 'Give the catalog a folder of its own, or move those files away',
  });
}

/** Makes the folder hold these pages and none of an earlier run. Gives the paths of those that it removed. */
export function savePages(folder: string, pages: Pages): string[] {
  try {
    mkdirSync(folder, { recursive: true });
    const earlier: Pages = new Map(earlierPages(folder));
    refuseOthersFiles(folder, pages, earlier);
    for (const [path, text] of pages) {
      if (earlier.get(path) === text) continue;
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      saveFile(join(folder, path), text);
    }
    const stale = [...earlier.keys()].filter((path) => !pages.has(path)).sort();
    for (const path of stale) rmSync(join(folder, path));
    for (const emptied of new Set(stale.map((path) => dirname(join(folder, path))))) {
      if (readdirSync(emptied).length === 0) rmdirSync(emptied);
    }
    return stale;
  } catch (cause) {
    return failToWrite(folder, cause);
  }
}
